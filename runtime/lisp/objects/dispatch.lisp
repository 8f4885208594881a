;;;; Calling a generic function: choosing the methods that suit the arguments, and combining them.

(defun %rank (specializer argument)
  "Return how far SPECIALIZER is from ARGUMENT's own class, or NIL if it does not fit."
  (if (consp specializer)
      (and (eql (second specializer) argument) -1)
      (position specializer (%precedence argument))))

(defun %applicable-methods (generic arguments)
  (let ((ranked nil) (order (%generic-order generic)))
    (dolist (method (%generic-methods generic))
      (let ((ranks (mapcar #'%rank (%method-specializers method) arguments)))
        (unless (%memq nil ranks)
          (push (cons method (if order (%map (lambda (i) (nth i ranks)) order) ranks)) ranked))))
    (%map 'car (sort ranked (lambda (a b)
                              (let ((index (mismatch (cdr a) (cdr b))))
                                (and index (< (nth index (cdr a)) (nth index (cdr b))))))))))

(%defprimitive %class-key (object) (class-of object))

;; The machine does this for most arguments of classes that have been seen before.
(defun %effective-method (generic arguments)
  "Return a function of ARGUMENTS. It is remembered in a tree of (key . branches), with a level for
each argument that a method specialises on. The root's key says of each whether any does."
  (let* ((node (or (%generic-cache generic)
                   (setf (%generic-cache generic) (list (%specialised generic)))))
         (objects (%generic-eql-values generic))
         (rest arguments))
    (dolist (level (car node))
      (unless rest
        (%apply '%bad-call (cons (fdefinition (%generic-name generic)) arguments)))
      (when level
        (let ((key (or (%member (car rest) nil nil objects) (%class-key (car rest)))))
          (setq node (or (%assoc key 'eq nil (cdr node)) (car (push (list key) (cdr node)))))))
      (pop rest))
    (or (cdr node)
        (let ((methods (%applicable-methods generic arguments)))
          (%set-cdr node (%checking-keys generic methods (%combine-methods generic methods)))))))

(defun %specialised (generic)
  (and (%generic-methods generic)
       (apply #'mapcar (lambda (&rest specializers) (and (remove t specializers) t))
              (mapcar (lambda (method) (%method-specializers method)) (%generic-methods generic)))))

(defun %checking-keys (generic methods function)
  "Return FUNCTION, made to refuse the keywords that neither GENERIC nor any of METHODS knows."
  (let* ((lists (and methods (cons (%generic-parameters generic)
                                   (%map (lambda (method) (%method-parameters method)) methods))))
         (keys (cons nil (mapcan #'%keywords lists)))
         (count (%positional-count (car lists))))
    (if (and (some (lambda (parameters) (%memq '&key parameters)) lists)
             (not (%memq '&allow-other-keys keys)))
        (lambda (arguments)
          (%check-keys (nthcdr count arguments) keys)
          (funcall function arguments))
        function)))

(defun %chain-methods (methods last)
  "Return a function of a list of arguments that calls METHODS in turn, and then the function LAST.
Each method gets the arguments and that function for the rest, or itself if nothing comes next."
  (if methods
      (let ((function (%method-function (car methods)))
            (next (or (%chain-methods (cdr methods) last) (car methods))))
        (if (%memq '&optional (%function-lambda-list function))
            function                    ; an accessor, which has no use for the rest
            ;; With constants in place of captured variables, this is faster to call.
            (%eval `(%lambda (%self %arguments) 1 nil (funcall ',function %arguments ',next)))))
      last))

(defun %call-next (next arguments)
  (if (functionp next)
      (funcall next arguments)
      (apply #'no-next-method (fdefinition (%method-name next)) next arguments)))

(defun %combine-methods (generic methods)
  (dolist (method methods)
    (%check-qualifier generic method))
  (flet ((qualified (qualifier)
           (remove-if-not (lambda (method) (eq (%method-qualifier method) qualifier)) methods))
         (separately (methods)
           (%map (lambda (method) (%chain-methods (list method) nil)) methods)))
    (let* ((operator (first (%generic-combination generic)))
           (primaries (if (eq (second (%generic-combination generic)) :most-specific-last)
                          (reverse (qualified operator))
                          (qualified operator)))
           (primary (%chain-methods primaries nil))
           (before (separately (qualified :before)))
           (after (separately (reverse (qualified :after)))))
      (if primaries
          (%chain-methods
           (qualified :around)
           (cond ((and operator (or (cdr primaries) (eq operator 'list)))
                  (eval `(lambda (%arguments)
                           (,operator ,@(%map (lambda (it) `(funcall ,it %arguments))
                                              (separately primaries))))))
                 ((or before after)
                  (lambda (arguments)
                    (dolist (function before) (funcall function arguments))
                    (multiple-value-prog1 (funcall primary arguments)
                      (dolist (function after) (funcall function arguments)))))
                 (t primary)))
          (lambda (arguments)
            (apply #'no-applicable-method (fdefinition (%generic-name generic)) arguments))))))

(defgeneric no-next-method (function method &rest arguments)
  (:documentation "Called when METHOD uses CALL-NEXT-METHOD, and there is none.")
  (:method (function method &rest arguments)
    (error "There is no next method for ~s when called with arguments ~s."
           (%method-name method) arguments)))

(defgeneric no-applicable-method (function &rest arguments)
  (:documentation "Called when no method of a generic FUNCTION suits its ARGUMENTS.")
  (:method (function &rest arguments)
    (error "There is no applicable method for the generic function ~s when called with ~
            arguments ~s." function arguments)))
