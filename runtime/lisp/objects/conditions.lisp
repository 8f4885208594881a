;;;; Conditions: signalling, handling, and the standard types. A handler runs where the condition
;;;; was signalled, before anything is unwound. What nobody handles is thrown to %UNHANDLED.

(defvar %*handlers* nil
  "Clusters of handlers, innermost first. Each is (type . function) or (type tag clause).")

(defmacro %check (variable predicate type)
  "Return the value of VARIABLE, which must satisfy PREDICATE."
  `(if (,predicate ,variable) ,variable (%type-error ,variable ',type)))

(defun %type-error (datum type &rest operator)
  "Signal that DATUM is not of TYPE. OPERATOR defaults to the definition that has the call."
  (error 'type-error :datum datum :expected-type type '%operator (car operator)))

(define-compiler-macro %type-error (datum type)
  `(%type-error ,datum ,type ',(%enclosing-operator %scope)))

(defun %enclosing-operator (scope)
  "Return the name of the definition that SCOPE lies in: the outermost function's self holds it."
  (and scope
       (or (%enclosing-operator (cdr scope))
           (and (consp (car scope)) (car (car scope))))))

(defun %fail (type control &rest arguments)
  "Signal an error of a simple TYPE, whose words are formatted."
  (error type :format-control control :format-arguments arguments))

(defun %misfit (datum type control &rest arguments)
  "Like %TYPE-ERROR, but in other words."
  (error 'simple-type-error :datum datum :expected-type type
                            :format-control control :format-arguments arguments))

(defun %program-error (control &rest arguments)
  (apply #'%fail '%simple-program-error control arguments))

(defun %unsupported (what)
  (error "~a is not supported by this Lisp." what))

(defun %too-large (size)
  (%fail '%simple-storage-condition
         "Out of room: ~:d elements do not fit the heap, or exceed the ~:d that an array or a ~
          string can have." size (- array-total-size-limit 1)))

(defmacro define-condition (name supers slots &rest options)
  "Define a type of condition."
  (let ((report (second (assoc :report options)))
        (definer (if (%library-p %scope) '%build-class '%define-class)))
    `(progn ,@(%map (lambda (super) `(%condition-class ',super)) supers)
            (setf (%class-report ,(%class-form definer name (or supers '(condition)) slots options))
                  ,(if (or (not report) (stringp report)) report `#',report))
            ',name)))

(defun %condition-class (type)
  (let ((class (%class-for type)))
    (unless (%memq 'condition (%class-precedence class))
      (error "~s is not a type of condition." type))
    class))

(defun make-condition (type &rest initargs)
  "Return a new condition of TYPE."
  (let ((class (%condition-class type)))
    (%check-keys initargs '(t))
    (%fill-slots (%allocate class) t (%with-default-initargs class initargs))))

(defun %condition-p (object)
  (and (%instance-p object) (%memq 'condition (%precedence object))))

(defun %report (condition stream)
  (let ((report (some (lambda (name) (%class-report (find-class name))) (%precedence condition))))
    (cond ((stringp report) (write-string report stream))
          (report (funcall report condition stream))
          (t (format stream "Condition ~s was signalled." (type-of condition))))))

(defun %condition (datum arguments default-type)
  "Return the condition that DATUM and ARGUMENTS, as given to SIGNAL or ERROR, stand for."
  (cond ((%condition-p datum) (if arguments (%type-error arguments 'null) datum))
        ((or (symbolp datum) (%class-p datum)) (apply #'make-condition datum arguments))
        ((or (stringp datum) (functionp datum))
         (make-condition default-type :format-control datum :format-arguments arguments))
        (t (%type-error datum '(or string symbol condition)))))

(defun signal (datum &rest arguments)
  "Offer a condition to each handler in turn, and return NIL if they all decline."
  (let ((condition (%condition datum arguments 'simple-condition)) (%*handlers* %*handlers*))
    (%while %*handlers*
      (dolist (handler (pop %*handlers*))
        (when (typep condition (car handler))
          (if (consp (cdr handler))
              (%throw (second handler) (values (second handler) (third handler) condition))
              (funcall (cdr handler) condition)))))))

(defun error (datum &rest arguments)
  "Signal an error. If no handler takes control, the tool call ends with its message."
  (let ((condition (%condition datum arguments 'simple-error)))
    (signal condition)
    (invoke-debugger condition)))

(defvar *debugger-hook* nil "A function of a condition and itself, for an error with no handler.")

(defun invoke-debugger (condition)
  "End the tool call with the message of CONDITION: there is no debugger."
  (when *debugger-hook*
    (let ((hook *debugger-hook*) (*debugger-hook* nil))
      (funcall hook condition hook)))
  (let* ((%*handlers* nil)
         (message (handler-case (%error-message condition)
                    (error (trouble)
                      (format nil "~s was signalled, and its report failed: ~a"
                              (type-of condition) trouble)))))
    (%throw '%unhandled message)))

(defun warn (datum &rest arguments)
  "Signal a warning. Unless a handler muffles it, it is printed on *ERROR-OUTPUT*."
  (let ((condition (%check-type (%condition datum arguments 'simple-warning) 'warning)))
    (unless (restart-case (signal condition) (muffle-warning () t))
      (format *error-output* "~&WARNING: ~a~%" condition))
    nil))

(defmacro handler-bind (bindings &body body)
  "Run BODY with a handler function for each (type function) in BINDINGS."
  `(let ((%*handlers* (cons (list ,@(%map (lambda (it) `(cons ',(car it) ,(cadr it))) bindings))
                            %*handlers*)))
     ,@body))

(defmacro handler-case (form &rest clauses)
  "Run FORM. On a condition, leave it and run the first clause (type (variable) ...) that fits."
  (let ((tag (%temp)) (index 0) (handlers nil) (cases nil)
        (normal '(%values (car %outcome) (cdr %outcome))))
    (dolist (clause clauses)
      (when (%memq (car clause) '(storage-condition serious-condition condition t))
        (setq form `(%signal-exhaustion (lambda () ,form))))
      (if (eq (car clause) :no-error)
          (setq normal `(%apply (lambda ,@(cdr clause)) (%value-list %outcome)))
          (setq handlers (cons `(list ',(car clause) ,tag ,(incf index)) handlers)
                cases (cons `(,index (let ,(%map (lambda (name) `(,name (third %outcome)))
                                                 (cadr clause))
                                       ,@(cddr clause)))
                            cases))))
    `(let* ((,tag (list nil))
            (%outcome (%all (%catch ,tag
                                    (let ((%*handlers* (cons (list ,@(%reverse-onto handlers nil))
                                                             %*handlers*)))
                                      ,form)))))
       (if (eq (car %outcome) ,tag) (case (second %outcome) ,@cases) ,normal))))

;; The machine throws to the tag T when a limit is reached. Catching that gains no time: once the
;; time is up, every call throws again.
(defun %signal-exhaustion (function)
  (block call
    (let ((limit (%catch t (return-from call (funcall function)))))
      (%fail '%simple-storage-condition "The ~a is exhausted." limit))))

(defmacro ignore-errors (&body body)
  "Run BODY. On an error, return NIL and the condition."
  `(handler-case (progn ,@body)
     (error (%condition) (values nil %condition))))

(defmacro assert (test &optional places datum &rest arguments)
  "Signal an error unless TEST is true."
  (let* ((call-p (and (consp test) (%namep (car test)) (not (%macro-form-p test %scope))
                      (not (special-operator-p (car test))) (not datum)))
         (shown (and call-p (remove-if #'constantp (cdr test))))
         (temps (mapcar (lambda (form) (%temp)) shown))
         (rest temps))
    (flet ((operand (form) (if (constantp form) form (pop rest))))
      `(%while (let ,(mapcar #'list temps shown)
                 (unless ,(if call-p (cons (car test) (mapcar #'operand (cdr test))) test)
                   ,(if datum
                        `(cerror "Retry assertion." ,datum ,@arguments)
                        `(cerror "Retry assertion."
                                 "The assertion ~s failed~@[ with ~{~{~s = ~s~}~^, ~}~]."
                                 ',test (mapcar #'list ',shown (list ,@temps))))
                   t))))))

(defmacro check-type (place type &optional description)
  "Signal an error unless the value of PLACE is of TYPE. The STORE-VALUE restart can mend it."
  `(%while (not (typep ,place ',type))
     (setf ,place (%wrong-place ',place ,place ',type ,description))))

(defun %wrong-place (place value type description)
  (restart-case (%misfit value (%usual-name type)
                         "The value of ~s is ~s, which is not ~:[of type ~s~;~:*~a~]."
                         place value description (%usual-name type))
    (store-value (new) :report "Supply a new value." new)))
