;;;; Restarts: ways to go on that a handler can choose.

(%defrecord restart
  %restart-name
  %restart-function
  %restart-report                       ; a string, a function of a stream, or NIL
  %restart-test
  %restart-interactive)                 ; a function that returns a list of arguments, or NIL

(defvar %*restarts* nil "The restarts in force, innermost first.")
(defvar %*associations* nil "Lists (condition restart...) of restarts meant for one condition.")

(defmacro restart-bind (bindings &body body)
  "Run BODY with a restart for each (name function) in BINDINGS."
  `(let ((%*restarts* (list* ,@(%map (lambda (it) `(%new-restart ',(car it) ,@(cdr it))) bindings)
                             %*restarts*)))
     ,@body))

(defun %new-restart (name function &key report-function test-function interactive-function)
  (%make 'restart name function report-function test-function interactive-function))

(defmacro with-condition-restarts (condition restarts &body body)
  "Run BODY with RESTARTS hidden from those who look on behalf of another CONDITION."
  `(let ((%*associations* (cons (cons ,condition ,restarts) %*associations*)))
     ,@body))

(defmacro restart-case (form &rest clauses)
  "Run FORM. If a restart (name lambda-list ...) of CLAUSES is invoked, leave it and run that."
  (let ((done (%temp)) (chosen (%temp)))
    (flet ((binding (clause)
             (let ((body (cddr clause)) (options nil))
               (%while (and (%memq (car body) '(:report :interactive :test)) (cdr body))
                 (let ((key (%intern (%join (%name (pop body)) "-FUNCTION"))) (value (pop body)))
                   (setq options (list* key (if (stringp value) value `#',value) options))))
               `(,(car clause)
                 (lambda (&rest %arguments)
                   (return-from ,chosen (cons (lambda ,(cadr clause) ,@body) %arguments)))
                 ,@options))))
      `(block ,done
         (let ((%choice (block ,chosen
                          (restart-bind ,(mapcar #'binding clauses)
                            (return-from ,done ,(%associating form (length clauses) %scope))))))
           (%apply (car %choice) (cdr %choice)))))))

(defun %associating (form count scope)
  "If FORM does nothing but signal a condition, tie the COUNT innermost restarts to that."
  (let ((call (if (and (consp form) (%namep (car form)) (not (%note (car form) '%macro)))
                  form
                  (macroexpand form scope))))
    (if (and (consp call) (%memq (car call) '(signal error cerror warn)))
        `(%signal-with-restarts ,count ',(car call) ,@(cdr call))
        form)))

(defun %signal-with-restarts (count operator &rest arguments)
  "OPERATOR makes the condition, so the first handler that sees it ties the restarts to it."
  (let ((restarts (ldiff %*restarts* (nthcdr count %*restarts*)))
        (%*associations* %*associations*))
    (handler-bind ((t (lambda (condition) (push (cons condition restarts) %*associations*))))
      (%apply operator arguments))))

(defmacro with-simple-restart ((name control &rest arguments) &body body)
  "Run BODY. If the restart NAME is invoked, return NIL and T."
  `(restart-case ,(%progn body)
     (,name () :report (lambda (%stream) (format %stream ,control ,@arguments))
       (values nil t))))

(defun cerror (continue-control datum &rest arguments)
  "Signal an error that the CONTINUE restart can return from."
  (with-simple-restart (continue "~?" continue-control arguments)
    (error (if (%condition-p datum) datum (%condition datum arguments 'simple-error))))
  nil)

;;; Finding and invoking them

(defun compute-restarts (&optional condition)
  "Return the restarts in force, but for those that are meant for another CONDITION."
  (remove-if-not (lambda (restart)
                   (let ((owners (remove-if-not (lambda (it) (%memq restart it)) %*associations*))
                         (test (%restart-test restart)))
                     (and (or (not condition) (not owners) (assoc condition owners))
                          (or (not test) (funcall test condition)))))
                 %*restarts*))

(defun restart-name (restart)
  "Return the name of RESTART."
  (%restart-name (%check-type restart 'restart)))

(defun find-restart (name &optional condition)
  "Return the innermost restart called NAME, or NIL."
  (find-if (lambda (restart) (or (eq restart name) (eq (%restart-name restart) name)))
           (if (or condition (symbolp name)) (compute-restarts condition) %*restarts*)))

(defun %active-restart (name &optional condition)
  (or (find-restart name condition) (%fail '%simple-control-error "No restart ~s is active." name)))

(defun invoke-restart (name &rest arguments)
  "Call the restart NAME on ARGUMENTS."
  (%apply (%restart-function (%active-restart name)) arguments))

(defun invoke-restart-interactively (name)
  "Call the restart NAME on the arguments that its :INTERACTIVE function returns."
  (let ((restart (%active-restart name)))
    (%apply (%restart-function restart)
            (and (%restart-interactive restart) (funcall (%restart-interactive restart))))))

(defun %try-restart (name condition &rest arguments)
  (let ((restart (find-restart name condition)))
    (and restart (%apply (%restart-function restart) arguments))))

(%deffamily ({name} {effect})
    ((abort "") (muffle-warning ", so that a warning is not printed"))
  (defun {name} (&optional condition)
    "Invoke the {NAME} restart{effect}."
    (invoke-restart (%active-restart '{name} condition))
    (%fail '%simple-control-error "The restart ~s returned." '{name})))

(defun continue (&optional condition)
  "Invoke the CONTINUE restart, if there is one."
  (%try-restart 'continue condition))

(%deffamily ({name}) (use-value store-value)
  (defun {name} (value &optional condition)
    "Invoke the {NAME} restart, if there is one."
    (%try-restart '{name} condition value)))
