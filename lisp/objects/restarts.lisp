;;;; Restarts: ways to go on that a handler can choose.

(%defrecord restart
  %restart-name
  %restart-function
  %restart-report                       ; a string, a function of a stream, or NIL
  %restart-test)

(defvar %*restarts* nil "The restarts in force, innermost first.")

(defmacro restart-bind (bindings &body body)
  "Run BODY with a restart for each (name function) in BINDINGS."
  `(let ((%*restarts* (list* ,@(mapcar (lambda (binding)
                                         `(%make 'restart ',(first binding) ,(second binding)
                                                 ,(getf (cddr binding) :report-function)
                                                 ,(getf (cddr binding) :test-function)))
                                       bindings)
                             %*restarts*)))
     ,@body))

(defmacro restart-case (form &rest clauses)
  "Run FORM. If a restart (name lambda-list ...) of CLAUSES is invoked, leave it and run that."
  (let ((done (%temp)) (chosen (%temp)))
    (flet ((binding (clause)
             (let ((body (cddr clause)) (report nil) (test nil))
               (%while (and (%memq (car body) '(:report :interactive :test)) (cdr body))
                 (case (pop body)
                   (:report (setq report (car body)))
                   (:test (setq test `#',(car body))))
                 (pop body))
               `(,(car clause)
                 (lambda (&rest %arguments)
                   (return-from ,chosen (cons (lambda ,(cadr clause) ,@body) %arguments)))
                 :test-function ,test
                 :report-function ,(if (or (not report) (stringp report)) report `#',report)))))
      `(block ,done
         (let ((%choice (block ,chosen
                          (restart-bind ,(mapcar #'binding clauses) (return-from ,done ,form)))))
           (%apply (car %choice) (cdr %choice)))))))

(defmacro with-simple-restart ((name control &rest arguments) &body body)
  "Run BODY. If the restart NAME is invoked, return NIL and T."
  `(restart-case (progn ,@body)
     (,name () :report (lambda (%stream) (format %stream ,control ,@arguments))
       (values nil t))))

(defun compute-restarts (&optional condition)
  "Return the restarts in force."
  (remove-if (lambda (it) (and (%restart-test it) (not (funcall (%restart-test it) condition)))) %*restarts*))

(defun restart-name (restart)
  "Return the name of RESTART."
  (%restart-name (%check-type restart 'restart)))

(defun find-restart (name &optional condition)
  "Return the innermost restart called NAME, or NIL."
  (find-if (lambda (restart) (or (eq restart name) (eq (%restart-name restart) name)))
           (if (symbolp name) (compute-restarts condition) %*restarts*)))

(defun invoke-restart (name &rest arguments)
  "Call the restart NAME on ARGUMENTS."
  (%apply (%restart-function
           (or (find-restart name)
               (error '%simple-control-error :format-control "No restart ~s is active."
                                             :format-arguments (list name))))
          arguments))

(defun cerror (continue-control datum &rest arguments)
  "Signal an error that the CONTINUE restart can return from."
  (with-simple-restart (continue "~?" continue-control arguments)
    (apply #'error datum arguments))
  nil)

(defun abort (&optional condition)
  "Invoke the ABORT restart."
  (invoke-restart 'abort))

(defun muffle-warning (&optional condition)
  "Invoke the MUFFLE-WARNING restart, so that a warning is not printed."
  (invoke-restart 'muffle-warning))

(defun continue (&optional condition)
  "Invoke the CONTINUE restart, if there is one."
  (and (find-restart 'continue) (invoke-restart 'continue)))

(defun use-value (value &optional condition)
  "Invoke the USE-VALUE restart, if there is one."
  (and (find-restart 'use-value) (invoke-restart 'use-value value)))

(defun store-value (value &optional condition)
  "Invoke the STORE-VALUE restart, if there is one."
  (and (find-restart 'store-value) (invoke-restart 'store-value value)))
